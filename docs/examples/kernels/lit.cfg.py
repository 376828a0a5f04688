# Run with: lit . --param gpubounds=PREFIX
import os

config.name = "kernels"
config.test_source_root = os.path.dirname(__file__)
prefix = lit_config.params.get("gpubounds", "/usr/local")
lit_config.load_config(config, os.path.join(prefix, "share/gpubounds/lit.cfg.py"))
