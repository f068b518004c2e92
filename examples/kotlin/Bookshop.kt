// A bookshop that recommends from its own stock, learns from feedback, and shows what it believes.
// usage: bookshop.BookshopKt

package bookshop

import java.io.File
import java.util.Locale
import kotlin.io.path.createTempDirectory
import nearlore.*

/** A row of the shop's own database. */
data class Book(
    val id: String,
    val title: String,
    val author: String,
    val genre: String,
    val price: Double,
    val inStock: Boolean = true,
)

val BOOKS: List<Book> = listOf(
    Book("hound", "The Hound of the Baskervilles", "Arthur Conan Doyle", "mystery", 6.99),
    Book("scarlet", "A Study in Scarlet", "Arthur Conan Doyle", "mystery", 5.99),
    Book("styles", "The Mysterious Affair at Styles", "Agatha Christie", "mystery", 8.99),
    Book("ackroyd", "The Murder of Roger Ackroyd", "Agatha Christie", "mystery", 9.49),
    Book("moonstone", "The Moonstone", "Wilkie Collins", "mystery", 12.99),
    Book("body", "Whose Body?", "Dorothy L. Sayers", "mystery", 7.99, inStock = false),
    Book("dracula", "Dracula", "Bram Stoker", "horror", 6.49),
    Book("carmilla", "Carmilla", "Sheridan Le Fanu", "horror", 4.99),
    Book("emma", "Emma", "Jane Austen", "romance", 7.49),
    Book("persuasion", "Persuasion", "Jane Austen", "romance", 6.99),
    Book("machine", "The Time Machine", "H. G. Wells", "science fiction", 5.49),
    Book("worlds", "The War of the Worlds", "H. G. Wells", "science fiction", 11.99),
)

/** Tastes are learned about tags. Attributes are for filtering and for display. */
fun buildCatalog(folder: File, books: List<Book>): Catalog {
    val items: List<Item> = books.map { book ->
        Item(
            id = book.id,
            title = book.title,
            tags = listOf(book.genre, book.author),
            attributes = mapOf(
                "author" to AttributeValue.Text(book.author),
                "price" to AttributeValue.Number(book.price),
                "in_stock" to AttributeValue.Flag(book.inStock),
            ),
        )
    }
    return Catalog.build(File(folder, "catalog.pack").path, items)
}

/** A filter in which whatever the customer typed stays a name. */
fun byAuthor(name: String): String {
    val escaped: String = name.replace("\\", "\\\\").replace("\"", "\\\"")
    return "author=\"$escaped\""
}

fun showShelf(device: Device, heading: String, vararg filters: String) {
    println("\n$heading")
    for (pick in device.recommend(Request(count = 3u, filters = listOf("in_stock", *filters)))) {
        val price: Double = (pick.attributes.getValue("price") as AttributeValue.Number).v1
        println("  ${pick.title}, $${"%.2f".format(Locale.US, price)}. ${pick.reason}")
        // A book that is often shown and never chosen sinks.
        device.record(pick.itemId, Action.IMPRESSION)
    }
}

fun showBeliefs(device: Device) {
    println("\nWhat the shop believes about you")
    // The store stays open for as long as an Api does, so close that too.
    device.api().use { api ->
        for (belief in device.beliefs()) {
            println("  ${belief.statement} (${belief.basis.name.lowercase()})")
            api.explain(Explain(id = belief.id)).evidence.forEach { println("    - ${it.text}") }
        }
    }
}

/** One customer's taps, in order. Every call blocks, so an Android app makes them on Dispatchers.IO. */
fun visit(device: Device, folder: File) {
    showShelf(device, "Welcome")

    device.record("hound", Action.PURCHASE)
    device.record("hound", Action.FINISH, rating = 5f, ratingScale = 5f)
    device.record("styles", Action.FINISH, rating = 4f, ratingScale = 5f)
    device.record("scarlet", Action.LIKE)
    device.record("emma", Action.DISLIKE)
    device.tell("Never recommend horror")
    device.tell("I love science fiction")
    // To undo feedback, erase its event.
    val hidden: Recorded = device.record("ackroyd", Action.HIDE)
    device.forget(Erasure.OneEvent(hidden.id))
    // An app does this in the background. The argument is the most milliseconds to spend.
    device.maintain(2000u)

    showShelf(device, "For you, under $10", "price<10")
    showShelf(device, "By H. G. Wells", byAuthor("H. G. Wells"))
    showBeliefs(device)

    // The customer taps "That's wrong" beside a belief.
    val wrong: Belief = device.beliefs().first { it.subject == "science fiction" }
    device.forget(Erasure.BehindBelief(wrong.id))
    // Prices and stock can change at any time, and nothing that was learned is lost.
    val sale: List<Book> = BOOKS.map { it.copy(price = it.price - 3, inStock = true) }
    buildCatalog(folder, sale).use(device::setCatalog)
    showShelf(device, "In the sale, under $10", "price<10")
    showBeliefs(device)
}

fun main() {
    val folder: File = createTempDirectory().toFile()
    buildCatalog(folder, BOOKS).use { catalog ->
        Device(folder.path, "ann", Options(catalog = catalog)).use { device -> visit(device, folder) }
    }
    folder.deleteRecursively()
}
