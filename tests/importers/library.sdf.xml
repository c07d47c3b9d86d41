<?xml version="1.0" encoding="UTF-8"?>
<system>
  <name>Bücherei</name>
  <tiers>
    <tier>
      <name>front</name>
      <servers>
        <server>
          <name>desk</name>
          <noOfServer>2</noOfServer>
          <imageIdentifier>emi-0000AAAA</imageIdentifier>
          <keypair>staff</keypair>
          <instanceType>m1.large</instanceType>
          <workflow>
            <startup timeout="700">
              <post-startup>
                <command type="script" name="zeta.sh">
                  <![CDATA[
                  #!/bin/sh
                  test 1 -lt 2 && echo "<ready>" >/tmp/first
                  ]]>
                </command>
                <command type="script" name="alpha.sh">cat /tmp/first</command>
              </post-startup>
            </startup>
            <shutdown timeout="90"/>
          </workflow>
        </server>
      </servers>
    </tier>
    <tier>
      <name>back</name>
      <servers>
        <server>
          <name>desk</name>
          <imageIdentifier>emi-0000BBBB</imageIdentifier>
          <instanceType>z9.odd</instanceType>
          <availabilityZone>north</availabilityZone>
        </server>
      </servers>
    </tier>
  </tiers>
</system>
