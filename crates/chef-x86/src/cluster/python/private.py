"""The settings that keep a Ray cluster to this machine's loopback interface."""

import secrets
import site
from pathlib import Path

ADDRESS = "127.0.0.1"


def environment(folder: Path) -> dict[str, str]:
    """For each of its processes, before it imports Ray. `folder` holds what they must share."""
    home, token = folder / "home", folder / "token"
    home.mkdir(mode=0o700, exist_ok=True)
    # Without this file the head asks the clouds' metadata servers where it runs, even with
    # usage statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    if not token.exists():
        token.touch(mode=0o600)
        token.write_text(secrets.token_hex(32))
    return {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        # Other users of this machine can reach the loopback interface too.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN_PATH": str(token),
        # On Linux as well, this stops Ray from trading the loopback address for an outer one.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        # A head may still report that they are off. This address leads nowhere.
        "RAY_USAGE_STATS_REPORT_URL": "nowhere:",
        # Ray would ask a metadata server about any TPU that it finds.
        "TPU_SKIP_MDS_QUERY": "1",
    }
