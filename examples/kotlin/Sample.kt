// Record, maintain, recommend, sync and erase, from Kotlin.
// usage: SampleKt PACK [COORDINATOR CERTIFICATE_FILE INVITATION]

import java.io.File
import java.security.SecureRandom
import kotlin.io.path.createTempDirectory
import nearlore.*

object Progress : ProgressListener {
    override fun progressed(done: ULong, total: ULong): Unit = println("Maintained $done of $total")
}

fun main(args: Array<String>) {
    val folder: File = createTempDirectory().toFile()
    // A real app wraps the key with the Android Keystore.
    val key: ByteArray = ByteArray(32).also(SecureRandom()::nextBytes)

    Device(folder.path, "ann", Options(catalog = Catalog.load(args[0]), key = key)).use { device ->
        for (film in device.recommend(Request(count = 4u, instruction = "westerns"))) {
            device.record(film.itemId, Action.FINISH, rating = 0.9f)
        }
        device.tell("I love jazz")
        device.maintain(2000u, Progress)
        device.beliefs().forEach { println("Believes: ${it.statement}") }
        device.recommend(Request(count = 2u)).forEach { println("Recommends: ${it.title}. ${it.reason}") }

        if (args.size == 4) {
            device.setSharing(Consent(sharing = Sharing.CONCEPTS, invitation = args[3]))
            Route.quic(args[1], File(args[2]).readText()).use(device::sync).sent.forEach { println("Sent: $it") }
        }

        println("Erased: ${device.forget(Erasure.Matching("jazz"))}")
        device.closeNow()
    }
    try {
        Device(folder.path, "ann", Options(key = ByteArray(32))).close()
    } catch (error: NearloreException.WrongKey) {
        println("Refused: ${error.message}")
    }
    folder.deleteRecursively()
}
