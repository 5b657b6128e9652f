import pytest

from support import close
from wrench_tools import WrenchToolsError, process, read_recording


def test_a_unit_that_the_title_and_the_parameters_both_give_counts_once(tmp_path):
    (tmp_path / "t.csv").write_text("Force units: lbf\nt,fx,fy,fz,tx,ty,tz\n1,10,0,0,2000,0,0\n")
    table, config = read_recording(tmp_path / "t.csv"), {"target_frames": ["sensor"]}
    done = process(table, config | {"input": {"force_unit": "lbf", "torque_unit": "N*mm"}})
    close(done["sensor"].wrench.as_vector("force_torque"), [(44.482216, 0, 0, 2, 0, 0)], 1e-6)
    with pytest.raises(WrenchToolsError, match="names its units"):
        process(table, config | {"input": {"force_unit": "kgf"}})
