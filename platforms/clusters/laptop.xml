<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- One node with 8 cores. The figures are typical ones, not those of a real machine. -->
<platform version="4.1">
  <cluster id="laptop" prefix="node-" suffix="" radical="0-0" core="8" speed="10Gf"
           bw="1Gbps" lat="50us" loopback_bw="10GBps" loopback_lat="100ns">
    <prop id="memory" value="16GiB"/>
    <prop id="shm" value="8GiB"/>
  </cluster>
</platform>
