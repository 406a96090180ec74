<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- speed is that of one core, and bw and lat those of one link. Gbps is bits, GBps is bytes.
       Edit any value and run `orrery platform check`; to change the number of nodes or the
       topology, use `orrery platform set`, which keeps the attributes consistent. -->
  <zone id="whole-machine" routing="Full">
  <cluster id="cluster" prefix="node-" suffix="" radical="0-63" core="64" speed="50Gf"
           bw="200Gbps" lat="1us" topology="FAT_TREE" topo_parameters="2;32,2;1,32;1,1">
    <prop id="node_hour_price" value="3"/>
    <prop id="wattage_per_state" value="200:200:600"/>
    <prop id="gpu_model" value="mi210"/>
    <prop id="cards" value="2"/>
    <prop id="orrery_format" value="1"/>
    <!-- Inside a node. memory is the path between two ranks. -->
    <prop id="gpus" value="4"/>
    <prop id="gpu_speed" value="22.6Tf"/>
    <prop id="memory_bandwidth" value="10GBps"/>
    <prop id="memory_latency" value="100ns"/>
    <prop id="host_to_gpu_bandwidth" value="32GBps"/>
    <prop id="host_to_gpu_latency" value="1us"/>
    <prop id="gpu_to_gpu_bandwidth" value="50GBps"/>
    <prop id="gpu_to_gpu_latency" value="1us"/>
  </cluster>
  </zone>
</platform>
