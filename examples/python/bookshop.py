"""A bookshop that recommends from its own stock, learns from feedback, and shows what it believes.

usage: bookshop.py
"""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import nearlore
from nearlore import Action, AttributeValue


@dataclass(frozen=True)
class Book:
    """A row of the shop's own database."""

    id: str
    title: str
    author: str
    genre: str
    price: float
    in_stock: bool = True


BOOKS = [
    Book("hound", "The Hound of the Baskervilles", "Arthur Conan Doyle", "mystery", 6.99),
    Book("scarlet", "A Study in Scarlet", "Arthur Conan Doyle", "mystery", 5.99),
    Book("styles", "The Mysterious Affair at Styles", "Agatha Christie", "mystery", 8.99),
    Book("ackroyd", "The Murder of Roger Ackroyd", "Agatha Christie", "mystery", 9.49),
    Book("moonstone", "The Moonstone", "Wilkie Collins", "mystery", 12.99),
    Book("body", "Whose Body?", "Dorothy L. Sayers", "mystery", 7.99, in_stock=False),
    Book("dracula", "Dracula", "Bram Stoker", "horror", 6.49),
    Book("carmilla", "Carmilla", "Sheridan Le Fanu", "horror", 4.99),
    Book("emma", "Emma", "Jane Austen", "romance", 7.49),
    Book("persuasion", "Persuasion", "Jane Austen", "romance", 6.99),
    Book("machine", "The Time Machine", "H. G. Wells", "science fiction", 5.49),
    Book("worlds", "The War of the Worlds", "H. G. Wells", "science fiction", 11.99),
]


def build_catalog(folder: Path, books: list[Book]) -> nearlore.Catalog:
    """Tastes are learned about tags. Attributes are for filtering and for display."""
    items = [
        nearlore.Item(
            id=book.id,
            title=book.title,
            tags=[book.genre, book.author],
            attributes={
                "author": AttributeValue.TEXT(book.author),
                "price": AttributeValue.NUMBER(book.price),
                "in_stock": AttributeValue.FLAG(book.in_stock),
            },
        )
        for book in books
    ]
    return nearlore.Catalog.build(str(folder / "catalog.pack"), items)


def by_author(name: str) -> str:
    """A filter in which whatever the customer typed stays a name."""
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    return f'author="{escaped}"'


def show_shelf(device: nearlore.Device, heading: str, *filters: str) -> None:
    print(f"\n{heading}")
    for pick in device.recommend(nearlore.Request(count=3, filters=["in_stock", *filters])):
        # A value's kinds are attached at run time, where mypy cannot see them.
        price: float = pick.attributes["price"][0]  # type: ignore[index, unused-ignore]
        print(f"  {pick.title}, ${price:.2f}. {pick.reason}")
        # A book that is often shown and never chosen sinks.
        device.record(pick.item_id, Action.IMPRESSION)


def show_beliefs(device: nearlore.Device) -> None:
    print("\nWhat the shop believes about you")
    for belief in device.beliefs():
        print(f"  {belief.statement} ({belief.basis.name.lower()})")
        for event in device.api().explain(nearlore.Explain(id=belief.id)).evidence:
            print(f"    - {event.text}")


def visit(device: nearlore.Device, folder: Path) -> None:
    """One customer's taps, in order."""
    show_shelf(device, "Welcome")

    device.record("hound", Action.PURCHASE)
    device.record("hound", Action.FINISH, rating=5, rating_scale=5)
    device.record("styles", Action.FINISH, rating=4, rating_scale=5)
    device.record("scarlet", Action.LIKE)
    device.record("emma", Action.DISLIKE)
    device.tell("Never recommend horror")
    device.tell("I love science fiction")
    # To undo feedback, erase its event.
    hidden = device.record("ackroyd", Action.HIDE)
    device.forget(nearlore.Erasure.ONE_EVENT(hidden.id))
    # An app does this in the background. The argument is the most milliseconds to spend.
    device.maintain(2000)

    show_shelf(device, "For you, under $10", "price<10")
    show_shelf(device, "By H. G. Wells", by_author("H. G. Wells"))
    show_beliefs(device)

    # The customer taps "That's wrong" beside a belief.
    wrong = next(belief for belief in device.beliefs() if belief.subject == "science fiction")
    device.forget(nearlore.Erasure.BEHIND_BELIEF(wrong.id))
    # Prices and stock can change at any time, and nothing that was learned is lost.
    sale = [replace(book, price=book.price - 3, in_stock=True) for book in BOOKS]
    device.set_catalog(build_catalog(folder, sale))
    show_shelf(device, "In the sale, under $10", "price<10")
    show_beliefs(device)


def main(folder: Path) -> None:
    device = nearlore.Device(str(folder), "ann", nearlore.Options(catalog=build_catalog(folder, BOOKS)))
    try:
        visit(device, folder)
    finally:
        device.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
