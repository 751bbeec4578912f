<!-- The codes that mean something else on each core, in hex. The mnemonics are perf's, where it has any. -->
<events>
<category name="Cortex-A53" counter_set="ARMv8_Cortex_A53_cnt">
<event event="c0" mnemonic="EXT_MEM_REQ" title="Memory" description="Requests that left the cluster" sets="*A7"/>
<event event="c1" mnemonic="EXT_MEM_REQ_NC" title="Memory" description="Uncacheable requests that left the cluster" sets="*A7"/>
<event event="c2" mnemonic="PREFETCH_LINEFILL" title="L1 data cache" description="Lines that the prefetcher fetched" sets="*A7"/>
<event event="c3" mnemonic="PREFETCH_LINEFILL_DROP" title="L1 instruction cache" description="Times that fetching was throttled"/>
<event event="c4" mnemonic="READ_ALLOC_ENTER" title="Write streaming" description="Times that writes stopped claiming lines" sets="*A7"/>
<event event="c5" mnemonic="READ_ALLOC" title="Write streaming" description="Cycles in which only reads claimed lines" sets="*A7"/>
<event event="c6" mnemonic="PRE_DECODE_ERR" title="Errors" description="Instructions that were pre-decoded wrongly"/>
<event event="c7" mnemonic="STALL_SB_FULL" title="Stalls" description="Writes that waited for a full store buffer"/>
<event event="c8" mnemonic="EXT_SNOOP" title="L1 data cache" description="Lines taken from another core's cache"/>
<event event="c9" mnemonic="BR_COND" title="Branches" description="Conditional branches run"/>
<event event="ca" mnemonic="BR_INDIRECT_MISPRED" title="Branches" description="Indirect branches predicted wrongly"/>
<event event="cb" mnemonic="BR_INDIRECT_MISPRED_ADDR" title="Branches" description="Indirect branches with a wrongly predicted target"/>
<event event="cc" mnemonic="BR_COND_MISPRED" title="Branches" description="Conditional branches predicted wrongly"/>
<event event="d0" mnemonic="L1I_CACHE_ERR" title="Errors" description="Bit errors in the L1 instruction cache"/>
<event event="d1" mnemonic="L1D_CACHE_ERR" title="Errors" description="Bit errors in the L1 data cache"/>
<event event="d2" mnemonic="TLB_ERR" title="Errors" description="Bit errors in the TLB"/>
<event event="e0" mnemonic="OTHER_IQ_DEP_STALL" title="Stalls" description="Cycles starved of code for other reasons"/>
<event event="e1" mnemonic="IC_DEP_STALL" title="Stalls" description="Cycles starved of code by a cache miss"/>
<event event="e2" mnemonic="IUTLB_DEP_STALL" title="Stalls" description="Cycles starved of code by a TLB miss"/>
<event event="e3" mnemonic="DECODE_DEP_STALL" title="Stalls" description="Cycles starved of code by wrong pre-decoding"/>
<event event="e4" mnemonic="OTHER_INTERLOCK_STALL" title="Stalls" description="Cycles waiting for any other operand"/>
<event event="e5" mnemonic="AGU_DEP_STALL" title="Stalls" description="Cycles waiting for an address's operand"/>
<event event="e6" mnemonic="SIMD_DEP_STALL" title="Stalls" description="Cycles waiting for a Neon or floating-point operand"/>
<event event="e7" mnemonic="LD_DEP_STALL" title="Stalls" description="Cycles waiting for a load that missed"/>
<event event="e8" mnemonic="ST_DEP_STALL" title="Stalls" description="Cycles waiting for a store"/>
</category>
<category name="Cortex-A7" counter_set="ARMv7_Cortex_A7_cnt">
<event event="c3" mnemonic="PREFETCH_LINEFILL_DROP" title="L1 data cache" description="Prefetches that were given up"/>
<event event="c9" mnemonic="STALL_SB_FULL" title="Stalls" description="Writes that waited for a full store buffer"/>
<event event="ca" mnemonic="EXT_SNOOP" title="L1 data cache" description="Lines taken from another core's cache"/>
</category>
<category name="Cortex-A55" counter_set="ARMv8_Cortex_A55_cnt">
<event event="c0" mnemonic="L3D_CACHE_REFILL_PREFETCH" title="L3 cache" description="Lines that the prefetcher fetched"/>
<event event="c1" mnemonic="L2D_CACHE_REFILL_PREFETCH" title="L2 cache" description="Prefetched lines, where the core has no L2 of its own"/>
<event event="c2" mnemonic="L1D_CACHE_REFILL_PREFETCH" title="L1 data cache" description="Lines that the prefetcher fetched"/>
<event event="c3" mnemonic="L2D_WS_MODE" title="Write streaming" description="Cycles in which writes bypassed the L2"/>
<event event="c4" mnemonic="L1D_WS_MODE_ENTRY" title="Write streaming" description="Times that writes began to bypass the L1"/>
<event event="c5" mnemonic="L1D_WS_MODE" title="Write streaming" description="Cycles in which writes bypassed the L1"/>
<event event="c6" mnemonic="PREDECODE_ERROR" title="Errors" description="Instructions that were pre-decoded wrongly"/>
<event event="c7" mnemonic="L3D_WS_MODE" title="Write streaming" description="Cycles in which writes bypassed the L3"/>
<event event="c9" mnemonic="BR_COND_PRED" title="Branches" description="Predictable conditional branches completed"/>
<event event="ca" mnemonic="BR_INDIRECT_MIS_PRED" title="Branches" description="Indirect branches predicted wrongly"/>
<event event="cb" mnemonic="BR_INDIRECT_ADDR_MIS_PRED" title="Branches" description="Indirect branches with a wrongly predicted target"/>
<event event="cc" mnemonic="BR_COND_MIS_PRED" title="Branches" description="Conditional branches predicted wrongly"/>
<event event="cd" mnemonic="BR_INDIRECT_ADDR_PRED" title="Branches" description="Indirect branches whose target was predicted"/>
<event event="ce" mnemonic="BR_RETURN_ADDR_PRED" title="Branches" description="Returns whose target was predicted"/>
<event event="cf" mnemonic="BR_RETURN_ADDR_MIS_PRED" title="Branches" description="Returns with a wrongly predicted target"/>
<event event="d0" mnemonic="L2D_LLWALK_TLB" title="L2 TLB" description="Look-ups in the cache of last-level tables"/>
<event event="d1" mnemonic="L2D_LLWALK_TLB_REFILL" title="L2 TLB" description="Misses in the cache of last-level tables"/>
<event event="d2" mnemonic="L2D_L2WALK_TLB" title="L2 TLB" description="Look-ups in the cache of level 2 tables"/>
<event event="d3" mnemonic="L2D_L2WALK_TLB_REFILL" title="L2 TLB" description="Misses in the cache of level 2 tables"/>
<event event="d4" mnemonic="L2D_S2_TLB" title="L2 TLB" description="Look-ups of a guest's physical addresses"/>
<event event="d5" mnemonic="L2D_S2_TLB_REFILL" title="L2 TLB" description="Misses for a guest's physical addresses"/>
<event event="d6" mnemonic="L2D_CACHE_STASH_DROPPED" title="L2 cache" description="Lines pushed by devices that found no room"/>
<event event="e1" mnemonic="STALL_FRONTEND_CACHE" title="Stalls" description="Cycles starved of code by a cache miss"/>
<event event="e2" mnemonic="STALL_FRONTEND_TLB" title="Stalls" description="Cycles starved of code by a TLB miss"/>
<event event="e3" mnemonic="STALL_FRONTEND_PDERR" title="Stalls" description="Cycles starved of code by wrong pre-decoding"/>
<event event="e4" mnemonic="STALL_BACKEND_ILOCK" title="Stalls" description="Cycles waiting for an operand"/>
<event event="e5" mnemonic="STALL_BACKEND_ILOCK_AGU" title="Stalls" description="Cycles waiting for an address's operand"/>
<event event="e6" mnemonic="STALL_BACKEND_ILOCK_FPU" title="Stalls" description="Cycles waiting for a Neon or floating-point operand"/>
<event event="e7" mnemonic="STALL_BACKEND_LD" title="Stalls" description="Cycles waiting for a load"/>
<event event="e8" mnemonic="STALL_BACKEND_ST" title="Stalls" description="Cycles waiting for a store"/>
<event event="e9" mnemonic="STALL_BACKEND_LD_CACHE" title="Stalls" description="Cycles waiting for a load that missed the cache"/>
<event event="ea" mnemonic="STALL_BACKEND_LD_TLB" title="Stalls" description="Cycles waiting for a load that missed the TLB"/>
<event event="eb" mnemonic="STALL_BACKEND_ST_STB" title="Stalls" description="Cycles waiting for room in the store buffer"/>
<event event="ec" mnemonic="STALL_BACKEND_ST_TLB" title="Stalls" description="Cycles waiting for a store that missed the TLB"/>
</category>
<category name="ARM11" counter_set="ARM_ARM11_cnt">
<event event="00" mnemonic="L1I_CACHE_REFILL" title="L1 instruction cache" description="Lines fetched after a miss"/>
<event event="01" mnemonic="STALL_FRONTEND" title="Stalls" description="Cycles with nothing to issue"/>
<event event="02" mnemonic="STALL_DATA_DEPENDENCY" title="Stalls" description="Cycles waiting for an operand"/>
<event event="03" mnemonic="L1I_TLB_REFILL" title="Instruction TLB" description="Misses of the first level"/>
<event event="04" mnemonic="L1D_TLB_REFILL" title="Data TLB" description="Misses of the first level"/>
<event event="05" mnemonic="BR_PRED" title="Branches" description="Branches run"/>
<event event="06" mnemonic="BR_MIS_PRED" title="Branches" description="Branches predicted wrongly"/>
<event event="07" mnemonic="INST_RETIRED" title="Instructions" description="Instructions completed"/>
<event event="09" mnemonic="L1D_CACHE_CACHEABLE" title="L1 data cache" description="Reads and writes of cacheable memory"/>
<event event="0a" mnemonic="L1D_CACHE" title="L1 data cache" description="Reads and writes"/>
<event event="0b" mnemonic="L1D_CACHE_REFILL" title="L1 data cache" description="Lines fetched after a miss"/>
<event event="0c" mnemonic="L1D_CACHE_WB" title="L1 data cache" description="Data written outwards"/>
<event event="0d" mnemonic="PC_WRITE_RETIRED" title="Branches" description="Jumps made by writing the PC"/>
<event event="0f" mnemonic="L2D_TLB_REFILL" title="L2 TLB" description="Misses for code or data"/>
<event event="10" mnemonic="EXT_MEM_REQ" title="Memory" description="Data accesses that left the core"/>
<event event="11" mnemonic="STALL_BACKEND" title="Stalls" description="Cycles waiting for a full load and store queue"/>
<event event="12" mnemonic="WRITE_BUFFER_DRAIN" title="Memory" description="Times that the write buffer was emptied"/>
<event event="ff" mnemonic="CPU_CYCLES" title="Cycles" description="Cycles of the core's clock"/>
</category>
</events>
