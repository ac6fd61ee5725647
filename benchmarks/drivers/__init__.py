"""Programs that the harness runs in processes of their own: peers, the path counter, the plot."""
