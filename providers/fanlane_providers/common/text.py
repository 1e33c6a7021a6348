"""Words for a message: those of another program or machine, made fit for it, and advice that providers share."""


def printable(text: object) -> str:
    """Short, and with no control character, as it ends up on a terminal."""
    return "".join(each if each.isprintable() else " " for each in str(text).strip()[:400]).rstrip(".")


def last_line(errors: bytes) -> str:
    return printable(errors.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("Error: "))


def install_extra(name: str) -> str:
    """fanlane is in no registry, where its name could be a stranger's."""
    return f"In fanlane's checkout, run: uv tool install '.[{name}]'"
