<?xml version="1.0" encoding="UTF-8"?>
<events>
  <counter_set name="Toy_Core_cnt" count="2"/>
  <category name="Toy" counter_set="Toy_Core_cnt" per_cpu="yes">
    <option_set name="Port">
      <option event_delta="0x20" name="East" description="at the east port"/>
    </option_set>
    <event event="0x11" option_set="Port" title="Bus" name="Reads" description="Words read"/>
    <event counter="${cluster}_naps" title="Core" name="Naps" class="incident"/>
  </category>
  <category name="Files">
    <event counter="filesystem_pid_max"
           path="/proc/sys/kernel/pid_max"
           regex="([0-9]+)"
           title="Größe"
           name="Highest pid"
           class="absolute"
           display="maximum"
           multiplier="0.5"
           units="µ"
           average_cores="yes"
           color="0x00ff8000"/>
    <event counter="double" formula="2 * $filesystem_pid_max" title="Größe" name="Twice"/>
  </category>
</events>
