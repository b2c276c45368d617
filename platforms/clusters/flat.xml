<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 64 nodes on one switch. The figures are typical ones, not those of a real machine. -->
<platform version="4.1">
  <cluster id="flat" prefix="node-" suffix="" radical="0-63" core="64" speed="10Gf"
           bw="25Gbps" lat="2us" bb_bw="800Gbps" bb_lat="1us" loopback_bw="20GBps" loopback_lat="100ns">
    <prop id="memory" value="64GiB"/>
    <prop id="shm" value="32GiB"/>
  </cluster>
</platform>
