from chef_x86.symbex import *  # noqa: F403
