"""Record, maintain, recommend, sync and erase, from Python.

usage: sample.py PACK [COORDINATOR CERTIFICATE_FILE INVITATION]
"""

import secrets
import sys
import tempfile
from pathlib import Path

import nearlore


class Progress(nearlore.ProgressListener):
    def progressed(self, done: int, total: int) -> None:
        print(f"Maintained {done} of {total}")


def main(folder: str, pack: str, server: list[str]) -> None:
    # A real app keeps the key in the system's key store.
    options = nearlore.Options(catalog=nearlore.Catalog.load(pack), key=secrets.token_bytes(32))
    device = nearlore.Device(folder, "ann", options)

    for film in device.recommend(nearlore.Request(count=4, instruction="westerns")):
        device.record(film.item_id, nearlore.Action.FINISH, rating=0.9)
    device.tell("I love jazz")
    device.maintain(2000, Progress())
    for belief in device.beliefs():
        print("Believes:", belief.statement)
    for film in device.recommend(nearlore.Request(count=2)):
        print(f"Recommends: {film.title}. {film.reason}")

    if server:
        address, certificate, invitation = server
        device.set_sharing(nearlore.Consent(sharing=nearlore.Sharing.CONCEPTS, invitation=invitation))
        for sentence in device.sync(nearlore.Route.quic(address, Path(certificate).read_text())).sent:
            print("Sent:", sentence)

    print("Erased:", device.forget(nearlore.Erasure.MATCHING("jazz")))
    device.close()
    try:
        nearlore.Device(folder, "ann", nearlore.Options(key=bytes(32)))
    # An error's kinds are attached at run time, where mypy cannot see them.
    except nearlore.NearloreError.WrongKey as error:  # type: ignore[attr-defined, unused-ignore]
        print("Refused:", error)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 5):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        main(home, sys.argv[1], sys.argv[2:])
