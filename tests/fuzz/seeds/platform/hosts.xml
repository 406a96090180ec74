<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <config><prop id="a" value="1"/><!-- x --></config>
  <zone id="z" routing="Full">
    <prop id="node_price" value="9"/><prop id="lifetime_years" value="2"/>
    <host id="a" speed="2Gf,1Gf" pstate="1"><prop id="wattage_per_state" value="1:2:3,4:5"/></host>
    <host id="b" speed="1Gf"speed_file="f"/>
    <host id="c" speed="1Gf"/>
    <link id="l" bandwidth="1GBps"><prop id="wattage_range" value="1:2"/></link>
    <trace id="t" periodicity="1">0 1<![CDATA[<]]></trace>
    <route src="a" dst="b" symmetrical="NO"><link_ctn id="l"/></route>
  </zone>
</platform>
