<?xml version="1.0" encoding="UTF-8"?>
<configurations revision="3">
  <configuration counter="filesystem_pid_max"/>
  <configuration counter="Toy_Core_cnt0" event="11"/>
  <configuration counter="PERF_COUNT_SW_PAGE_FAULTS" event="0x2" count="100"/>
</configurations>
