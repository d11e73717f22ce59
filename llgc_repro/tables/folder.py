"""Now in `pictures`."""

from llgc_repro.tables.pictures import CLASS, PATH, is_picture, picture_file, picture_folder

__all__ = ["CLASS", "PATH", "is_picture", "picture_file", "picture_folder"]
