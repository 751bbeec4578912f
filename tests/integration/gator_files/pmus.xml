<?xml version="1.0" encoding="UTF-8"?>
<pmus version="2">
  <pmu id="Toy_Core" core_name="Jouet à deux" pmnc_counters="2" profile="8a">
    <cpuid id="0x7fabc"/>
  </pmu>
  <uncore_pmu id="toy_bus_%d" core_name="Toy_Bus" pmnc_counters="4" has_cycles_counter="no"/>
</pmus>
