"""What happens in the program once it has imported Triton. Until then this must import nothing that is slow to load."""

import os
from types import ModuleType
from typing import Any

# The run's folder. It holds the pins, and `launches` if kernels are to be tuned.
FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
IS_TUNING = os.path.isdir(os.path.join(FOLDER, "launches"))


def on_triton(_: ModuleType) -> None:
    import json

    from . import pins

    with open(os.path.join(FOLDER, "pins.json"), encoding="utf-8") as file:
        known = json.load(file)["pins"]
    if not IS_TUNING:
        pins.apply(known)
    elif cause := pins.refusal():
        from .notes import note

        note("refused", cause)
        os._exit(2)
    else:
        from . import capture

        capture.install(known)


def on_inductor(module: ModuleType) -> None:
    """Names the kernels that torch.compile tunes by itself."""
    if not IS_TUNING:
        return
    from .notes import note

    stock_init = module.CachingAutotuner.__init__

    def init(tuner: Any, *args: Any, **kwargs: Any) -> None:
        stock_init(tuner, *args, **kwargs)
        name = getattr(tuner, "inductor_meta", {}).get("kernel_name", "a kernel")
        note("unreached", f"{name}: torch.compile launches it with a tuner of its own")

    module.CachingAutotuner.__init__ = init
