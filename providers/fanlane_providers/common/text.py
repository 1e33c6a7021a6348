"""Makes the words of another program or machine fit for a message."""


def printable(text: object) -> str:
    """Short, and with no control character, as it ends up on a terminal."""
    return "".join(each if each.isprintable() else " " for each in str(text).strip()[:400]).rstrip(".")


def last_line(errors: bytes) -> str:
    return printable(errors.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("Error: "))
