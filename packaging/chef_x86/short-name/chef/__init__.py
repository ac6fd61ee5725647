"""Makes `import chef` give `chef_x86`, unless another package has that name.

`chef_x86.pth` puts this folder on the path, so no file of ours is ever in another's `chef/`. One
that comes earlier on the path wins by itself, and this module makes way for any that comes later.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chef_x86 import *  # noqa: F403
    from chef_x86 import light as light
    from chef_x86 import symbex as symbex
else:
    import chef_x86
    from chef_x86._other_chef import other_chef

    if (other := other_chef()) is None:
        import chef_x86.light
        import chef_x86.symbex  # noqa: F401

        # Under a second name, a module would be loaded twice and have two states.
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == "chef_x86":
                sys.modules[name.replace("chef_x86", "chef", 1)] = module
    else:
        from importlib.util import module_from_spec

        module = sys.modules["chef"] = module_from_spec(other)
        module.__spec__.loader.exec_module(module)
