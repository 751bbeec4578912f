<?xml version="1.0" encoding="UTF-8"?>
<session version="1"
         sample_rate="low"
         buffer_mode="small"
         duration="600"
         call_stack_unwinding="no"
         exclude_kernel_events="yes"
         capture_command="echo café &amp;&amp; pwd"
         capture_working_dir="/tmp"
         stop_gator="yes"
         target_host="pi.local">
  <energy_capture type="none"/>
</session>
