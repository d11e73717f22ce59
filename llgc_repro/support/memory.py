from llgc_repro.support.limits import require_room_for_libraries

__all__ = ["require_room_for_libraries"]
