<!-- Cores by the implementer and part number of their MIDR. An id is also the kernel's name for the PMU. -->
<pmus version="2">
<pmu id="ARMv6_1176" core_name="ARM1176" cpuid="0x41b76" pmnc_counters="2" profile="6a" counter_set="ARM_ARM11"/>
<pmu id="ARMv7_Cortex_A5" core_name="Cortex-A5" cpuid="0x41c05" pmnc_counters="2" dt_name="arm,cortex-a5"/>
<pmu id="ARMv7_Cortex_A7" core_name="Cortex-A7" cpuid="0x41c07" pmnc_counters="4" dt_name="arm,cortex-a7"/>
<pmu id="ARMv7_Cortex_A8" core_name="Cortex-A8" cpuid="0x41c08" pmnc_counters="4" dt_name="arm,cortex-a8"/>
<pmu id="ARMv7_Cortex_A9" core_name="Cortex-A9" cpuid="0x41c09" pmnc_counters="6" dt_name="arm,cortex-a9"/>
<pmu id="ARMv7_Cortex_A15" core_name="Cortex-A15" cpuid="0x41c0f" pmnc_counters="6" dt_name="arm,cortex-a15"/>
<pmu id="ARMv7_Cortex_A17" core_name="Cortex-A17" cpuid="0x41c0e" pmnc_counters="6" dt_name="arm,cortex-a17"/>
<pmu id="ARMv8_Cortex_A35" core_name="Cortex-A35" cpuid="0x41d04" pmnc_counters="6" dt_name="arm,cortex-a35"/>
<pmu id="ARMv8_Cortex_A53" core_name="Cortex-A53" cpuid="0x41d03" pmnc_counters="6" dt_name="arm,cortex-a53"/>
<pmu id="ARMv8_Cortex_A55" core_name="Cortex-A55" cpuid="0x41d05" pmnc_counters="6" dt_name="arm,cortex-a55"/>
<pmu id="ARMv8_Cortex_A57" core_name="Cortex-A57" cpuid="0x41d07" pmnc_counters="6" dt_name="arm,cortex-a57" counter_set="ARMv8_Cortex_A72"/>
<pmu id="ARMv8_Cortex_A72" core_name="Cortex-A72" cpuid="0x41d08" pmnc_counters="6" dt_name="arm,cortex-a72"/>
<pmu id="ARMv8_Cortex_A73" core_name="Cortex-A73" cpuid="0x41d09" pmnc_counters="6" dt_name="arm,cortex-a73"/>
<pmu id="ARMv8_Cortex_A75" core_name="Cortex-A75" cpuid="0x41d0a" pmnc_counters="6" dt_name="arm,cortex-a75"/>
<pmu id="ARMv8_Cortex_A76" core_name="Cortex-A76" cpuid="0x41d0b" pmnc_counters="6" dt_name="arm,cortex-a76"/>
<pmu id="ARMv8_Cortex_A77" core_name="Cortex-A77" cpuid="0x41d0d" pmnc_counters="6" dt_name="arm,cortex-a77"/>
<pmu id="ARMv8_Cortex_A78" core_name="Cortex-A78" cpuid="0x41d41" pmnc_counters="6" dt_name="arm,cortex-a78"/>
<pmu id="ARMv8_Cortex_X1" core_name="Cortex-X1" cpuid="0x41d44" pmnc_counters="6" dt_name="arm,cortex-x1"/>
<pmu id="ARMv8_Neoverse_N1" core_name="Neoverse-N1" cpuid="0x41d0c" pmnc_counters="6" dt_name="arm,neoverse-n1"/>
<pmu id="ARMv9_Cortex_A510" core_name="Cortex-A510" cpuid="0x41d46" pmnc_counters="6" dt_name="arm,cortex-a510"/>
<pmu id="ARMv9_Cortex_A520" core_name="Cortex-A520" cpuid="0x41d80" pmnc_counters="6" dt_name="arm,cortex-a520"/>
<pmu id="ARMv9_Cortex_A710" core_name="Cortex-A710" cpuid="0x41d47" pmnc_counters="6" dt_name="arm,cortex-a710"/>
<pmu id="ARMv9_Cortex_A715" core_name="Cortex-A715" cpuid="0x41d4d" pmnc_counters="6" dt_name="arm,cortex-a715"/>
<pmu id="ARMv9_Cortex_A720" core_name="Cortex-A720" cpuid="0x41d81" pmnc_counters="6" dt_name="arm,cortex-a720"/>
</pmus>
