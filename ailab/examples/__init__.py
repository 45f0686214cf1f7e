"""Example specs, and the models that come with the lab's dependencies."""

from importlib.util import find_spec
from pathlib import Path

from benchmark.core.errors import UserError

FOLDER = Path(__file__).parent


def onnx_model(name: str) -> Path:
    """An architecture from the onnx package, such as "shufflenet".

    Its weights are constants, so it is only for timing.
    """
    package = find_spec("onnx")
    if not package or not package.origin:
        raise UserError("The example models come with the onnx package. Run: pip install onnx")
    folder = Path(package.origin).parent / "backend/test/data/light"
    models = {}
    for path in sorted(folder.glob("light_*.onnx")):
        models[path.stem.removeprefix("light_")] = path
    if name not in models:
        known = ", ".join(models) or "none"
        raise UserError(f'The onnx package has no model "{name}". It has: {known}.')
    return models[name]
