from chef_x86.light import *  # noqa: F403
