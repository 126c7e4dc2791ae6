"""Pictures: the text in them, and a classifier's labels for what they show."""

from collections.abc import Iterator

from PIL import Image, ImageOps, ImageSequence

from ebbing.sources.formats.base import Block, File, UnreadableError
from ebbing.sources.formats.pdf import unwrapped

_MOST_PIXELS, _MOSTLY_TEXT = 150_000_000, 200  # the second in characters


def read(file: File) -> Iterator[Block]:
    """Yield labels and text. Only a TIFF's further frames are pages."""
    senses = file.senses()
    try:
        with Image.open(file.path) as image:
            if image.width * image.height > _MOST_PIXELS:
                raise Image.DecompressionBombError
            is_paged = image.format == "TIFF" and getattr(image, "n_frames", 1) > 1
            for number, frame in enumerate(ImageSequence.Iterator(image) if is_paged else [image]):
                picture, part = _opaque(frame), f"page {number + 1}" * is_paged
                lines = senses.read_text(picture)
                if sum(map(len, lines)) < _MOSTLY_TEXT and (things := senses.name_things(picture)):
                    yield Block(f"A picture that seems to show: {', '.join(things)}.", part)
                yield from (Block(text, part, is_loose=True) for text in unwrapped(lines))
    except Image.DecompressionBombError:
        raise UnreadableError("It has over 150 million pixels. Save a smaller copy.") from None


def _opaque(image: Image.Image) -> Image.Image:
    """Upright, and on white."""
    image = ImageOps.exif_transpose(image)
    if not image.has_transparency_data:
        return image.convert("RGB")
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
