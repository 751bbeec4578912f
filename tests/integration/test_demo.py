"""scripts/demo, as a new user runs it."""

import re

from harness import BUILD, ROOT, require_perf, wait_until


def run_demo(lab, **options):
    """Returns the text under each heading, once it has ended and left nothing behind."""
    def files():
        return {*lab.folder.rglob("*"), *lab.home.rglob("*")}

    before = files()
    demo = lab.start(ROOT / "scripts/demo", env={"GHARIAL_BUILD_DIR": BUILD, "TMPDIR": lab.folder},
                     **options).wait(timeout=600)
    wait_until(lambda: not lab.running(), "every process to end")
    assert files() == before

    parts = re.split(r"^== (.*) ==$", demo.stdout, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


def assert_shows_markers(sections):
    assert re.search(r"start.*zoom x1.*zoom x128.*done", sections["Markers"], re.S)


def test_the_demo_shows_functions_lines_and_markers(lab):
    require_perf()
    sections = run_demo(lab)

    assert "render_fractal" in sections["Hot functions"]
    assert "fractal.c" in sections["Hot lines"]
    assert_shows_markers(sections)


def test_the_demo_shows_markers_and_the_reason_where_perf_is_blocked(lab):
    sections = run_demo(lab, wrapper=[lab.workload("without_perf")])

    assert "perf_event_open" in sections["Why there are no samples"]
    assert "Hot functions" not in sections
    assert_shows_markers(sections)
