from tests.rig.rack import rack

__all__ = ["rack"]
