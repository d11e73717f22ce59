"""A picture's file as the picture that a viewer would show."""

from contextlib import suppress
from functools import cache
from os.path import isfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from llgc_repro.support.errors import InputError
from llgc_repro.support.limits import MAX_ASPECT_RATIO, MAX_PIXELS

# Not EPS and the like, which Pillow hands to other programs.
_FORMATS = {"JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "HEIF", "AVIF", "JPEG2000", "PPM"}
_TOO_LARGE = f"over {MAX_PIXELS // 10**6} megapixels"


def open_picture(file: Path, side: int) -> Image.Image:
    """Upright and in RGB. A large one is decoded smaller, with at least `side` pixels each way.

    The message of an `InputError` is only the cause, in a few words.
    """
    if not isfile(file):
        raise InputError("not found")
    try:
        with Image.open(file, formats=_formats()) as stored:
            _check_size(*stored.size)
            stored.draft(None, (side, side))  # a JPEG then skips most of its decoding
            picture = _in_rgb(ImageOps.exif_transpose(stored))
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise InputError("not a picture") from None
    except PermissionError:
        raise InputError("no permission") from None
    except Exception as error:  # each decoder fails in its own way
        raise InputError("damaged") from error
    return picture.reduce(max(min(picture.size) // (2 * side), 1))


@cache
def _formats() -> list[str]:
    with suppress(ImportError):  # it comes with the `images` extra
        from pillow_heif import register_heif_opener

        register_heif_opener()
    return sorted(_FORMATS.intersection(Image.registered_extensions().values()))


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(_TOO_LARGE)
    if max(width, height) > MAX_ASPECT_RATIO * min(width, height):
        raise InputError(f"over {MAX_ASPECT_RATIO} times as long as it is wide")


def _in_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Pillow would clip at 255. Cameras often fill only 10 or 12 of the 16 bits.
        values = np.nan_to_num(np.asarray(picture, np.float32)).clip(min=0)
        white = max(2 ** np.ceil(np.log2(values.max() + 1)) - 1, 1)
        picture = Image.fromarray((values * (255 / white)).round().astype(np.uint8))
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture.convert("RGB")
