<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 512 nodes: 8 groups of 2 chassis, each with 8 routers of 4 nodes. The figures are typical ones, not those of a real machine. -->
<platform version="4.1">
  <!-- SimGrid 4.0 crashes on this topology unless a zone encloses it. -->
  <zone id="world" routing="Full">
    <cluster id="dragonfly" prefix="node-" suffix="" radical="0-511" core="64" speed="20Gf"
             bw="200Gbps" lat="300ns" loopback_bw="20GBps" loopback_lat="100ns"
             topology="DRAGONFLY" topo_parameters="8,4;2,3;8,1;4">
      <prop id="memory" value="512GiB"/>
      <prop id="shm" value="256GiB"/>
    </cluster>
  </zone>
</platform>
