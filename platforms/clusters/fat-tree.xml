<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 256 nodes under 16 leaf and 8 spine switches. The figures are typical ones, not those of a real machine. -->
<platform version="4.1">
  <!-- SimGrid 4.0 crashes on this topology unless a zone encloses it. -->
  <zone id="world" routing="Full">
    <cluster id="fat-tree" prefix="node-" suffix="" radical="0-255" core="64" speed="20Gf"
             bw="100Gbps" lat="500ns" loopback_bw="20GBps" loopback_lat="100ns"
             topology="FAT_TREE" topo_parameters="2;16,16;1,8;1,2">
      <prop id="memory" value="256GiB"/>
      <prop id="shm" value="128GiB"/>
    </cluster>
  </zone>
</platform>
