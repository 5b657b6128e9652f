"""What the release offers, and sample files of its formats."""

import yaml

from support import ROOT

RELEASED = yaml.safe_load((ROOT / "test" / "released" / "interface.yaml").read_text())
SAMPLES = ROOT / "test" / "released" / "samples"
