"""A made-up /sys and /proc/cpuinfo, which one program sees in a mount namespace of its own.

    hardware = Hardware(lab, [A53, A53, A72, A72])
    hardware.add_pmu("armv8_cortex_a53", real_type, cpus="0-1", events={"cpu_cycles": "event=17"})
    hardware.remove("cpu/cpu*/regs")
    lab.gharial("counters", wrapper=hardware.wrapper)

A PMU's type is that of a real one, so that its events are really opened.
"""

import shutil

A7, A53, A55, A72, A76 = 0xc07, 0xd03, 0xd05, 0xd08, 0xd0b
COMPATIBLE = {A7: "a7", A53: "a53", A55: "a55", A72: "a72", A76: "a76"}

MOUNTS = ('mount --bind "$0/cpu" /sys/devices/system/cpu && '
          'mount --bind "$0/pmus" /sys/bus/event_source/devices && '
          'mount --bind "$0/cpuinfo" /proc/cpuinfo && exec "$@"')


class Hardware:
    def __init__(self, lab, parts, offline=()):
        """Arm cores by their part numbers. As in Linux, an offline one shows no MIDR."""
        self.folder = lab.new_path("hardware")
        (self.folder / "pmus").mkdir(parents=True)
        self.wrapper = ["unshare", "-m", "sh", "-c", MOUNTS, self.folder]
        online = [cpu for cpu in range(len(parts)) if cpu not in offline]
        self.write("cpu/online", ",".join(map(str, online)))
        for name in ("present", "possible"):
            self.write(f"cpu/{name}", f"0-{len(parts) - 1}")
        for cpu, part in enumerate(parts):
            self.write(f"cpu/cpu{cpu}/of_node/compatible", f"arm,cortex-{COMPATIBLE.get(part)}\0")
        for cpu in online:
            self.write(f"cpu/cpu{cpu}/regs/identification/midr_el1",
                       f"0x00000000410f{parts[cpu]:03x}4")
        self.write("cpuinfo", "\n".join(
            f"processor\t: {cpu}\nmodel name\t: ARMv7 Processor rev 3 (v7l)\n"
            f"CPU implementer\t: 0x41\nCPU part\t: {parts[cpu]:#x}\n" for cpu in online))

    def write(self, path, line):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(f"{line}\n")

    def add_pmu(self, name, real_type, events=(), formats=(("event", "config:0-15"),), **files):
        files |= {"type": real_type}
        files |= {f"events/{event}": terms for event, terms in dict(events).items()}
        files |= {f"format/{term}": bits for term, bits in dict(formats).items()}
        for path, line in files.items():
            self.write(f"pmus/{name}/{path}", line)

    def remove(self, pattern):
        paths = list(self.folder.glob(pattern))
        assert paths, f"there is no {pattern}"
        for path in paths:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
