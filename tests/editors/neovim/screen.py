"""Neovim's screen, rebuilt from the events that it sends to a user interface."""


class Screen:
    def __init__(self):
        self.cells = []
        """Rows of (text, highlight id). The second half of a wide character is empty."""
        self.highlights = {0: {}}
        self.colours = {}
        self.cursor = (0, 0)

    @property
    def lines(self):
        return ["".join(text for text, _ in row).rstrip() for row in self.cells]

    @property
    def text(self):
        return "\n".join(self.lines)

    def update(self, events):
        for name, *calls in events:
            for arguments in calls:
                self._apply(name, arguments)

    def _apply(self, name, arguments):
        match name, arguments:
            case "grid_resize", [_, width, height]:
                self.cells = [[(" ", 0)] * width for _ in range(height)]
            case "grid_clear", _:
                self.cells = [[(" ", 0)] * len(row) for row in self.cells]
            case "grid_cursor_goto", [_, row, column]:
                self.cursor = (row, column)
            case "default_colors_set", [foreground, background, *_]:
                self.colours = {"foreground": foreground, "background": background}
            case "hl_attr_define", [number, attributes, *_]:
                self.highlights[number] = attributes
            case "grid_line", [_, row, column, runs, *_]:
                highlight = 0
                for text, *rest in runs:
                    highlight, count = rest[0] if rest else highlight, rest[1] if len(rest) > 1 else 1
                    self.cells[row][column : column + count] = [(text, highlight)] * count
                    column += count
            case "grid_scroll", [_, top, bottom, left, right, rows, _]:
                before = [row[left:right] for row in self.cells]
                for row in range(max(top, top - rows), min(bottom, bottom - rows)):
                    self.cells[row][left:right] = before[row + rows]
