<!-- The codes that Arm's cores share, in hex. `sets` matches the counter sets that have each. -->
<events>
<category name="Arm common" counter_set="Arm_common_cnt">
<event event="00" mnemonic="SW_INCR" title="System" description="Increments made by software" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="01" mnemonic="L1I_CACHE_REFILL" title="L1 instruction cache" description="Lines fetched after a miss" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="02" mnemonic="L1I_TLB_REFILL" title="Instruction TLB" description="Misses of the first level" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="03" mnemonic="L1D_CACHE_REFILL" title="L1 data cache" description="Lines fetched after a miss" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="04" mnemonic="L1D_CACHE" title="L1 data cache" description="Reads and writes" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="05" mnemonic="L1D_TLB_REFILL" title="Data TLB" description="Misses of the first level" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="06" mnemonic="LD_RETIRED" title="Instructions" description="Loads completed" sets="*A7 *A53 *A55"/>
<event event="07" mnemonic="ST_RETIRED" title="Instructions" description="Stores completed" sets="*A7 *A53 *A55"/>
<event event="08" mnemonic="INST_RETIRED" title="Instructions" description="Instructions completed" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="09" mnemonic="EXC_TAKEN" title="Exceptions" description="Entries to any handler" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="0a" mnemonic="EXC_RETURN" title="Exceptions" description="Returns from a handler" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="0b" mnemonic="CID_WRITE_RETIRED" title="System" description="Changes of CONTEXTIDR" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="0c" mnemonic="PC_WRITE_RETIRED" title="Branches" description="Jumps of any kind completed" sets="*A7 *A53 *A55"/>
<event event="0d" mnemonic="BR_IMMED_RETIRED" title="Branches" description="Direct branches completed" sets="*A7 *A53 *A55"/>
<event event="0e" mnemonic="BR_RETURN_RETIRED" title="Branches" description="Function returns completed" sets="*A7 *A53 *A55"/>
<event event="0f" mnemonic="UNALIGNED_LDST_RETIRED" title="Memory" description="Unaligned loads and stores completed" sets="*A7 *A53 *A55"/>
<event event="10" mnemonic="BR_MIS_PRED" title="Branches" description="Branches predicted wrongly or not at all" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="11" mnemonic="CPU_CYCLES" title="Cycles" description="Cycles of the core's clock" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="12" mnemonic="BR_PRED" title="Branches" description="Branches that the predictor could have handled" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="13" mnemonic="MEM_ACCESS" title="Memory" description="Reads and writes of data" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="14" mnemonic="L1I_CACHE" title="L1 instruction cache" description="Fetches" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="15" mnemonic="L1D_CACHE_WB" title="L1 data cache" description="Lines written outwards" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="16" mnemonic="L2D_CACHE" title="L2 cache" description="Reads and writes" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="17" mnemonic="L2D_CACHE_REFILL" title="L2 cache" description="Lines fetched after a miss" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="18" mnemonic="L2D_CACHE_WB" title="L2 cache" description="Lines written outwards" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="19" mnemonic="BUS_ACCESS" title="Bus" description="Transfers in either direction" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="1a" mnemonic="MEMORY_ERROR" title="Errors" description="Parity or ECC errors in the core's own RAMs" sets="*A53 *A55 *A72 *A76"/>
<event event="1b" mnemonic="INST_SPEC" title="Speculation" description="Instructions started, kept or not" sets="*A55 *A72 *A76"/>
<event event="1c" mnemonic="TTBR_WRITE_RETIRED" title="System" description="Changes of page table" sets="*A55 *A72 *A76"/>
<event event="1d" mnemonic="BUS_CYCLES" title="Bus" description="Cycles of the bus's clock" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="1e" mnemonic="CHAIN" title="System" description="Overflows of the neighbouring counter"/>
<event event="1f" mnemonic="L1D_CACHE_ALLOCATE" title="L1 data cache" description="Lines claimed without a fetch"/>
<event event="20" mnemonic="L2D_CACHE_ALLOCATE" title="L2 cache" description="Lines claimed without a fetch" sets="*A55 *A76"/>
<event event="21" mnemonic="BR_RETIRED" title="Branches" description="Branches completed, taken or not" sets="*A55 *A76"/>
<event event="22" mnemonic="BR_MIS_PRED_RETIRED" title="Branches" description="Completed branches that were mispredicted" sets="*A55 *A76"/>
<event event="23" mnemonic="STALL_FRONTEND" title="Stalls" description="Cycles with nothing to issue" sets="*A55 *A76"/>
<event event="24" mnemonic="STALL_BACKEND" title="Stalls" description="Cycles in which ready work could not issue" sets="*A55 *A76"/>
<event event="25" mnemonic="L1D_TLB" title="Data TLB" description="Look-ups in the first level" sets="*A55 *A76"/>
<event event="26" mnemonic="L1I_TLB" title="Instruction TLB" description="Look-ups in the first level" sets="*A55 *A76"/>
<event event="27" mnemonic="L2I_CACHE" title="L2 cache" description="Instruction fetches"/>
<event event="28" mnemonic="L2I_CACHE_REFILL" title="L2 cache" description="Lines of code fetched after a miss"/>
<event event="29" mnemonic="L3D_CACHE_ALLOCATE" title="L3 cache" description="Lines claimed without a fetch" sets="*A55 *A76"/>
<event event="2a" mnemonic="L3D_CACHE_REFILL" title="L3 cache" description="Lines fetched after a miss" sets="*A55 *A76"/>
<event event="2b" mnemonic="L3D_CACHE" title="L3 cache" description="Reads and writes" sets="*A55 *A76"/>
<event event="2c" mnemonic="L3D_CACHE_WB" title="L3 cache" description="Lines written outwards"/>
<event event="2d" mnemonic="L2D_TLB_REFILL" title="L2 TLB" description="Misses for data, or all if it is unified" sets="*A55 *A76"/>
<event event="2e" mnemonic="L2I_TLB_REFILL" title="L2 TLB" description="Misses for code"/>
<event event="2f" mnemonic="L2D_TLB" title="L2 TLB" description="Look-ups for data, or all if it is unified" sets="*A55 *A76"/>
<event event="30" mnemonic="L2I_TLB" title="L2 TLB" description="Look-ups for code"/>
<event event="31" mnemonic="REMOTE_ACCESS" title="Memory" description="Accesses that went to another socket" sets="*A76"/>
<event event="32" mnemonic="LL_CACHE" title="Last-level cache" description="Reads and writes"/>
<event event="33" mnemonic="LL_CACHE_MISS" title="Last-level cache" description="Accesses that missed"/>
<event event="34" mnemonic="DTLB_WALK" title="Data TLB" description="Misses that walked the page table" sets="*A55 *A76"/>
<event event="35" mnemonic="ITLB_WALK" title="Instruction TLB" description="Misses that walked the page table" sets="*A55 *A76"/>
<event event="36" mnemonic="LL_CACHE_RD" title="Last-level cache" description="Reads" sets="*A55 *A76"/>
<event event="37" mnemonic="LL_CACHE_MISS_RD" title="Last-level cache" description="Reads that missed" sets="*A55 *A76"/>
<event event="38" mnemonic="REMOTE_ACCESS_RD" title="Memory" description="Reads that went to another socket" sets="*A55"/>
<event event="39" mnemonic="L1D_CACHE_LMISS_RD" title="L1 data cache" description="Reads that missed and waited long"/>
<event event="3a" mnemonic="OP_RETIRED" title="Instructions" description="Micro-operations completed"/>
<event event="3b" mnemonic="OP_SPEC" title="Speculation" description="Micro-operations started, kept or not"/>
<event event="3c" mnemonic="STALL" title="Stalls" description="Cycles in which nothing issued"/>
<event event="3d" mnemonic="STALL_SLOT_BACKEND" title="Stalls" description="Issue slots that ready work could not use"/>
<event event="3e" mnemonic="STALL_SLOT_FRONTEND" title="Stalls" description="Issue slots with nothing to issue"/>
<event event="3f" mnemonic="STALL_SLOT" title="Stalls" description="Issue slots left empty"/>
</category>
<category name="Arm recommended">
<event event="40" mnemonic="L1D_CACHE_RD" title="L1 data cache" description="Reads" sets="*A55 *A72 *A76"/>
<event event="41" mnemonic="L1D_CACHE_WR" title="L1 data cache" description="Writes" sets="*A55 *A72 *A76"/>
<event event="42" mnemonic="L1D_CACHE_REFILL_RD" title="L1 data cache" description="Lines fetched for a read" sets="*A55 *A72 *A76"/>
<event event="43" mnemonic="L1D_CACHE_REFILL_WR" title="L1 data cache" description="Lines fetched for a write" sets="*A55 *A72 *A76"/>
<event event="44" mnemonic="L1D_CACHE_REFILL_INNER" title="L1 data cache" description="Lines that came from within the cluster" sets="*A55 *A76"/>
<event event="45" mnemonic="L1D_CACHE_REFILL_OUTER" title="L1 data cache" description="Lines that came from beyond the cluster" sets="*A55 *A76"/>
<event event="46" mnemonic="L1D_CACHE_WB_VICTIM" title="L1 data cache" description="Lines written out to make room" sets="*A72 *A76"/>
<event event="47" mnemonic="L1D_CACHE_WB_CLEAN" title="L1 data cache" description="Lines written out for a clean or a snoop" sets="*A72 *A76"/>
<event event="48" mnemonic="L1D_CACHE_INVAL" title="L1 data cache" description="Lines invalidated" sets="*A72 *A76"/>
<event event="4c" mnemonic="L1D_TLB_REFILL_RD" title="Data TLB" description="Reads that missed the first level" sets="*A72 *A76"/>
<event event="4d" mnemonic="L1D_TLB_REFILL_WR" title="Data TLB" description="Writes that missed the first level" sets="*A72 *A76"/>
<event event="4e" mnemonic="L1D_TLB_RD" title="Data TLB" description="First-level look-ups for reads" sets="*A76"/>
<event event="4f" mnemonic="L1D_TLB_WR" title="Data TLB" description="First-level look-ups for writes" sets="*A76"/>
<event event="50" mnemonic="L2D_CACHE_RD" title="L2 cache" description="Reads" sets="*A55 *A72 *A76"/>
<event event="51" mnemonic="L2D_CACHE_WR" title="L2 cache" description="Writes" sets="*A55 *A72 *A76"/>
<event event="52" mnemonic="L2D_CACHE_REFILL_RD" title="L2 cache" description="Lines fetched for a read" sets="*A55 *A72 *A76"/>
<event event="53" mnemonic="L2D_CACHE_REFILL_WR" title="L2 cache" description="Lines fetched for a write" sets="*A55 *A72 *A76"/>
<event event="56" mnemonic="L2D_CACHE_WB_VICTIM" title="L2 cache" description="Lines written out to make room" sets="*A72 *A76"/>
<event event="57" mnemonic="L2D_CACHE_WB_CLEAN" title="L2 cache" description="Lines written out for a clean or a snoop" sets="*A72 *A76"/>
<event event="58" mnemonic="L2D_CACHE_INVAL" title="L2 cache" description="Lines invalidated" sets="*A72 *A76"/>
<event event="5c" mnemonic="L2D_TLB_REFILL_RD" title="L2 TLB" description="Reads that missed" sets="*A76"/>
<event event="5d" mnemonic="L2D_TLB_REFILL_WR" title="L2 TLB" description="Writes that missed" sets="*A76"/>
<event event="5e" mnemonic="L2D_TLB_RD" title="L2 TLB" description="Look-ups for reads" sets="*A76"/>
<event event="5f" mnemonic="L2D_TLB_WR" title="L2 TLB" description="Look-ups for writes" sets="*A76"/>
<event event="60" mnemonic="BUS_ACCESS_RD" title="Bus" description="Transfers to the core" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="61" mnemonic="BUS_ACCESS_WR" title="Bus" description="Transfers from the core" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="62" mnemonic="BUS_ACCESS_SHARED" title="Bus" description="Transfers of cacheable, shareable memory" sets="*A72"/>
<event event="63" mnemonic="BUS_ACCESS_NOT_SHARED" title="Bus" description="Transfers of any other memory" sets="*A72"/>
<event event="64" mnemonic="BUS_ACCESS_NORMAL" title="Bus" description="Transfers of ordinary memory" sets="*A72"/>
<event event="65" mnemonic="BUS_ACCESS_PERIPH" title="Bus" description="Transfers to and from devices" sets="*A72"/>
<event event="66" mnemonic="MEM_ACCESS_RD" title="Memory" description="Reads of data" sets="*A55 *A72 *A76"/>
<event event="67" mnemonic="MEM_ACCESS_WR" title="Memory" description="Writes of data" sets="*A55 *A72 *A76"/>
<event event="68" mnemonic="UNALIGNED_LD_SPEC" title="Memory" description="Unaligned loads started" sets="*A72 *A76"/>
<event event="69" mnemonic="UNALIGNED_ST_SPEC" title="Memory" description="Unaligned stores started" sets="*A72 *A76"/>
<event event="6a" mnemonic="UNALIGNED_LDST_SPEC" title="Memory" description="Unaligned loads and stores started" sets="*A72 *A76"/>
<event event="6c" mnemonic="LDREX_SPEC" title="Speculation" description="Exclusive loads started" sets="*A72 *A76"/>
<event event="6d" mnemonic="STREX_PASS_SPEC" title="Speculation" description="Exclusive stores that succeeded" sets="*A72 *A76"/>
<event event="6e" mnemonic="STREX_FAIL_SPEC" title="Speculation" description="Exclusive stores that failed" sets="*A72 *A76"/>
<event event="6f" mnemonic="STREX_SPEC" title="Speculation" description="Exclusive stores started" sets="*A76"/>
<event event="70" mnemonic="LD_SPEC" title="Speculation" description="Loads started" sets="*A55 *A72 *A76"/>
<event event="71" mnemonic="ST_SPEC" title="Speculation" description="Stores started" sets="*A55 *A72 *A76"/>
<event event="72" mnemonic="LDST_SPEC" title="Speculation" description="Loads and stores started" sets="*A55 *A72 *A76"/>
<event event="73" mnemonic="DP_SPEC" title="Speculation" description="Integer operations started" sets="*A55 *A72 *A76"/>
<event event="74" mnemonic="ASE_SPEC" title="Speculation" description="Neon operations started" sets="*A55 *A72 *A76"/>
<event event="75" mnemonic="VFP_SPEC" title="Speculation" description="Scalar floating-point operations started" sets="*A55 *A72 *A76"/>
<event event="76" mnemonic="PC_WRITE_SPEC" title="Branches" description="Jumps of any kind started" sets="*A55 *A72 *A76"/>
<event event="77" mnemonic="CRYPTO_SPEC" title="Speculation" description="Cryptographic operations started" sets="*A55 *A72 *A76"/>
<event event="78" mnemonic="BR_IMMED_SPEC" title="Branches" description="Direct branches started" sets="*A55 *A72 *A76"/>
<event event="79" mnemonic="BR_RETURN_SPEC" title="Branches" description="Function returns started" sets="*A55 *A72 *A76"/>
<event event="7a" mnemonic="BR_INDIRECT_SPEC" title="Branches" description="Indirect branches started" sets="*A53 *A55 *A72 *A76"/>
<event event="7c" mnemonic="ISB_SPEC" title="Speculation" description="ISB barriers started" sets="*A72 *A76"/>
<event event="7d" mnemonic="DSB_SPEC" title="Speculation" description="DSB barriers started" sets="*A72 *A76"/>
<event event="7e" mnemonic="DMB_SPEC" title="Speculation" description="DMB barriers started" sets="*A72 *A76"/>
<event event="81" mnemonic="EXC_UNDEF" title="Exceptions" description="Undefined instructions and like traps" sets="*A72 *A76"/>
<event event="82" mnemonic="EXC_SVC" title="Exceptions" description="System calls" sets="*A72 *A76"/>
<event event="83" mnemonic="EXC_PABORT" title="Exceptions" description="Faults on fetching code" sets="*A72 *A76"/>
<event event="84" mnemonic="EXC_DABORT" title="Exceptions" description="Faults on data, and system errors" sets="*A72 *A76"/>
<event event="86" mnemonic="EXC_IRQ" title="Exceptions" description="Interrupts" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="87" mnemonic="EXC_FIQ" title="Exceptions" description="Fast interrupts" sets="*A7 *A53 *A55 *A72 *A76"/>
<event event="88" mnemonic="EXC_SMC" title="Exceptions" description="Calls to the secure firmware" sets="*A72 *A76"/>
<event event="8a" mnemonic="EXC_HVC" title="Exceptions" description="Calls to the hypervisor" sets="*A72 *A76"/>
<event event="8b" mnemonic="EXC_TRAP_PABORT" title="Exceptions" description="Faults on code, sent to a higher level" sets="*A72 *A76"/>
<event event="8c" mnemonic="EXC_TRAP_DABORT" title="Exceptions" description="Faults on data, sent to a higher level" sets="*A72 *A76"/>
<event event="8d" mnemonic="EXC_TRAP_OTHER" title="Exceptions" description="Other traps sent to a higher level" sets="*A72 *A76"/>
<event event="8e" mnemonic="EXC_TRAP_IRQ" title="Exceptions" description="Interrupts sent to a higher level" sets="*A72 *A76"/>
<event event="8f" mnemonic="EXC_TRAP_FIQ" title="Exceptions" description="Fast interrupts sent to a higher level" sets="*A72 *A76"/>
<event event="90" mnemonic="RC_LD_SPEC" title="Speculation" description="Acquiring loads started" sets="*A72 *A76"/>
<event event="91" mnemonic="RC_ST_SPEC" title="Speculation" description="Releasing stores started" sets="*A72 *A76"/>
<event event="a0" mnemonic="L3D_CACHE_RD" title="L3 cache" description="Reads" sets="*A55 *A76"/>
<event event="a2" mnemonic="L3D_CACHE_REFILL_RD" title="L3 cache" description="Lines fetched for a read" sets="*A55"/>
</category>
</events>
