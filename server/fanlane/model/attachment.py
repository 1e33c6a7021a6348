"""Files that the user gives an agent to read, beside the project."""

import re
from dataclasses import dataclass, field

FOLDER = "attachments"
LARGEST_IMAGE = 3_750_000
"""In base64 it is 5 MB, the most that Anthropic's API takes. A larger one is a file like any other."""
_IMAGES = {"png": rb"\x89PNG\r\n", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8[79]a", "webp": rb"RIFF.{4}WEBP"}


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes = field(repr=False)

    @property
    def image_type(self) -> str | None:
        """The media type of a picture that models take. They refuse one whose type is not that of its content."""
        kinds = (kind for kind, start in _IMAGES.items() if re.match(start, self.content, re.DOTALL))
        return next((f"image/{kind}" for kind in kinds if len(self.content) <= LARGEST_IMAGE), None)
