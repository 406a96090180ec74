<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- A dragonfly of 9,472 nodes like Frontier's. Figures are from the OLCF Frontier User Guide
       and Atchley et al., "Frontier: Exploring Exascale", SC23.
         core, speed  one EPYC of 64 cores at 2 GHz, 32 single-precision flops a cycle
         bw           four Slingshot ports of 200 Gbit/s as one link
         lat          assumed
         topology     Frontier has 74 groups of 32 routers with 4 nodes each, and 57% as much
                      global bandwidth as the nodes inject. SimGrid allows no more groups than
                      routers a chassis, so here there are 19 groups of 4 such chassis, with
                      global links of about the same total width. -->
  <zone id="whole-machine" routing="Full">
    <cluster id="frontier" prefix="node-" suffix="" radical="0-9727" core="64" speed="64Gf"
             bw="800Gbps" lat="0.4us" topology="DRAGONFLY" topo_parameters="19,16;4,128;32,16;4">
      <prop id="orrery_format" value="1"/>
      <!-- Assumed: the watts of a node without its GPUs, when idle, barely busy and fully busy. -->
      <prop id="wattage_per_state" value="150:150:400"/>
      <prop id="nodes" value="9472"/>
      <!-- Four MI250X, each of two dies that software sees as GPUs. -->
      <prop id="gpus" value="8"/>
      <prop id="gpu_model" value="mi250x"/>
      <!-- Half of AMD's single-precision vector peak, and one direction of the Infinity Fabric links
           to the CPU and between packages. -->
      <prop id="gpu_speed" value="23.9Tf"/>
      <prop id="host_to_gpu_bandwidth" value="36GBps"/>
      <prop id="gpu_to_gpu_bandwidth" value="50GBps"/>
    </cluster>
  </zone>
</platform>
