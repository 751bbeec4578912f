<!-- Every core has branch-loads, which is BR_PRED on Arm. `branches` would not do: Linux makes it
the branches taken, all that completed, or nothing, by the core and its own version. -->
<events>
<category name="Derived">
<event counter="ipc" formula="${instructions} / ${cycles}" title="IPC" description="Instructions per cycle" rendering_type="line"/>
<event counter="cache-miss-rate" formula="100 * ${cache-misses} / ${cache-references}" units="%" title="Miss rates" description="The share of cache accesses that missed" rendering_type="line" series_composition="overlay"/>
<event counter="branch-miss-rate" formula="100 * ${branch-misses} / ${branch-loads}" units="%" title="Miss rates" description="The share of branches that were mispredicted" rendering_type="line" series_composition="overlay"/>
</category>
</events>
