"""`ray start`, which would refuse to join a cluster that keeps to the loopback interface."""

import sys

from ray._private import ray_constants, services
from ray.scripts import scripts

ray_constants.ENABLE_RAY_CLUSTER = True
services.get_node_ip_address = lambda address=None: "127.0.0.1"
scripts.start(sys.argv[1:])
