from tests.rig.rack import rack  # noqa: F401
