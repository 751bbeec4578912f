"""The static gatord reads XML with a libxml2 of its own, which has no converters."""

from gator_savings import SAVINGS, assert_capture_follows_the_files, save


def test_the_static_gatord_reads_the_files_however_they_are_saved(lab, board):
    gatord = board.path("/usr/bin/gatord", "armhf")
    paths = {saving: save(lab.folder, saving) for saving in SAVINGS}
    board.run("sh", "-ec", 'for s; do "$0" -e events-$s.xml -P pmus-$s.xml -R events.xml >$s; done',
              gatord, *SAVINGS)
    clean = paths["clean"]
    expected = lab.gatord("-e", clean["events"], "-P", clean["pmus"], "-R", "events.xml").stdout
    assert [name for name in SAVINGS if (lab.folder / name).read_text() != expected] == []

    board.run(gatord, "-o", "out.gcap", "-s", paths["utf-16"]["session"],
              "-c", paths["shouted"]["configuration"], "-E", paths["latin-1"]["events"],
              "-P", paths["bom-crlf"]["pmus"])
    pid_max = int(board.run("cat", "/proc/sys/kernel/pid_max").stdout)
    assert_capture_follows_the_files(lab, "out.gcap", pid_max)


def test_the_static_gatord_names_the_line_of_an_entity(lab, board):
    (lab.folder / "bad.xml").write_text('<!DOCTYPE events [\n<!ENTITY e SYSTEM "/etc/passwd">]>'
                                        "<events>&e;</events>")
    process = board.run(board.path("/usr/bin/gatord", "armhf"), "-E", "bad.xml", "-R", "events.xml",
                        status=1)
    assert "bad.xml:2: the entity 'e' is declared" in process.stderr
