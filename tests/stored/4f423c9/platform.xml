<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- speed is that of one core, and bw and lat those of one link. Gbps is bits, GBps is bytes.
       Edit any value and run `orrery platform check`; to change the number of nodes or the
       topology, use `orrery platform set`, which keeps the attributes consistent. -->
  <cluster id="cluster" prefix="node-" suffix="" radical="0-15" core="4" speed="50Gf"
           bw="10Mbps" lat="10us" topology="FLAT">
    <prop id="orrery_format" value="1"/>
    <!-- Inside a node. memory is the path between two ranks. -->
    <prop id="gpus" value="0"/>
    <prop id="gpu_speed" value="20Tf"/>
    <prop id="memory_bandwidth" value="10GBps"/>
    <prop id="memory_latency" value="100ns"/>
    <prop id="host_to_gpu_bandwidth" value="25GBps"/>
    <prop id="host_to_gpu_latency" value="1us"/>
    <prop id="gpu_to_gpu_bandwidth" value="50GBps"/>
    <prop id="gpu_to_gpu_latency" value="1us"/>
  </cluster>
</platform>
