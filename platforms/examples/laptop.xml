<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- One machine with 8 cores and no GPU. Every figure is assumed; `orrery calibrate` writes a
       platform of the machine that it runs on.
         speed    3 GHz, two fused multiply-adds of 8 single-precision lanes a cycle
         bw, lat  gigabit Ethernet, which matters only when the platform is grown -->
  <cluster id="laptop" prefix="laptop-" suffix="" radical="0" core="8" speed="96Gf"
           bw="1Gbps" lat="50us" topology="FLAT">
    <prop id="orrery_format" value="1"/>
    <!-- Assumed: the watts of a node without its GPUs, when idle, barely busy and fully busy. -->
    <prop id="wattage_per_state" value="10:10:45"/>
    <prop id="gpus" value="0"/>
    <!-- Between two ranks. -->
    <prop id="memory_bandwidth" value="10GBps"/>
    <prop id="memory_latency" value="100ns"/>
  </cluster>
</platform>
