import numpy as np
import pytest

from support import close, require
from support.rods import MASS, STEEL, STEEL_FILE
from support.verbs import json_of, refusal_of, text_of
from wrench_tools import Rod

QUARTER = "--rotate 0 0 90 --degrees --duration 0.5"


@pytest.fixture
def rod(tmp_path):
    (tmp_path / "rod.yaml").write_text(STEEL_FILE)
    return tmp_path / "rod.yaml"


def test_sag_and_modes(rod):
    sag = json_of("rod sag", rod)
    close(sag["tip"], (0.99868, 0, -0.04804), 1e-5)
    close(sag["base_wrench"]["force"], (0, 0, -9.81 * MASS))
    close(json_of("rod sag", rod, "--gravity 0 -9.81e0 0")["tip"][1], -0.04804, 1e-5)
    close(json_of("rod modes", rod, "--gravity 0 0 0")["frequencies"][1:3], (2.8246, 17.701), 1e-3)
    assert "buckled" not in text_of("rod sag", rod)
    assert "buckled" in text_of("rod sag", rod, "--gravity -300 0 0")


def test_a_shaped_move_is_saved_drawn_and_simulated_again(rod, tmp_path):
    require("matplotlib")
    table, plot, results = tmp_path / "move.csv", tmp_path / "move.png", tmp_path / "swing.csv"
    found = json_of("rod shape", rod, QUARTER, "-o", table, "--plot", plot)
    assert found["reduction"] > 0.9
    assert plot.read_bytes().startswith(b"\x89PNG")
    again = json_of("rod simulate", rod, "--move", table, "-o", results)
    assert again == pytest.approx(found["shaped"], abs=1e-3)
    saved = np.genfromtxt(results, delimiter=",", names=True)
    close(saved["tip_speed"].max(), again["peak_tip_speed"])


def test_a_table_as_a_spreadsheet_saves_it(rod, tmp_path):
    plain, typed = tmp_path / "plain.csv", tmp_path / "typed.csv"
    plain.write_text("t,x,y,z,qx,qy,qz,qw\n0,0,0,0,0,0,0,1\n0.3,0,0.1,0,0,0,0,1\n")
    typed.write_text(
        "My move\nT [ms];X [mm];Y [mm];Z [mm];QX;QY;QZ;QW\n\n"
        "1000;0;0;0;0;0;0;1\n1300;0;100,0;0;0;0;0;-1\n"
    )
    first, second = (json_of("rod simulate", rod, "--move", each) for each in (plain, typed))
    assert first == pytest.approx(second)
    assert first["residual_swing"] > 0.01
    plain.write_text(plain.read_text() + "0.2,0,0,0,0,0,0,1\n")
    assert "line 4: the time does not rise" in refusal_of("rod simulate", rod, "--move", plain)
    plain.write_text("t,qx,qy,qz,qw\n0,0,0,0,1\n1,0,0,0,1\n")
    assert "t x y z qx qy qz qw" in refusal_of("rod simulate", rod, "--move", plain)


def test_a_noisy_table_is_pointed_out(rod, tmp_path):
    t = np.linspace(0, 1, 1001)
    rows = np.column_stack([t, 0.1 * np.sin(np.pi * t / 2) ** 2, *[0 * t] * 5, 1 + 0 * t])
    np.savetxt(table := tmp_path / "a.csv", rows, "%.4f", header="t x y z qx qy qz qw")
    assert "--smoothing" in text_of("rod simulate", rod, "--move", table)
    smooth = json_of("rod simulate", rod, "--move", table, "--smoothing 0.04")
    assert not smooth["rough"]
    close(smooth["peak_force"], MASS * np.hypot(9.81, 0.05 * np.pi**2), 0.005)


def test_numbers_and_names_as_people_type_them(rod):
    rod.write_text(STEEL_FILE.replace("200e9", "2.0e+11").replace("length", "Length"))
    assert Rod.from_file(rod) == STEEL


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("density: 7850", "", "a rod lacks 'density'"),
        ("length: 1", "length: -1", "length is -1; it must be above 0"),
        ("density", "densty", "no field 'densty'. Did you mean 'density'"),
        ("0.002", "[0.002, 0]", "radius is 0"),
        ("0.002", "[]", "radius has 0 values"),
        ("0.002", "2", "Are both in m?"),
        ("0.002", "0,002", "with a decimal point"),
        ("200e9", "200", "must be in Pa"),
        ("200e9", "200 GPa", "youngs_modulus is '200 GPa'"),
        ("7850", "7850\ndamping: -1", "damping is -1"),
        ("7850", "7850\ntip_force: 3", "tip_force must be a list of 3"),
        ("schema: 1", "schema: 2", "this version reads 1"),
    ],
)
def test_a_bad_field_is_named(rod, old, new, words):
    rod.write_text(STEEL_FILE.replace(old, new))
    assert words in refusal_of("rod sag", rod)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "give either"),
        ("--rotate 0 0 90", "add --degrees"),
        ("--translate 0 1 0 --duration 0", "at least 0.001"),
        ("--translate 0 1 0 --plot a.pdf", "must end in .png"),
    ],
)
def test_a_bad_move_is_named(rod, arguments, words):
    assert words in refusal_of("rod simulate", rod, arguments)
