<View>
  <Header value="Premise"/>
  <Text name="premise" value="$premise"/>
  <Header value="Hypothesis"/>
  <Text name="hypothesis" value="$hypothesis"/>
  <Header value="Does the hypothesis follow from the premise?"/>
  <Choices name="follows" toName="hypothesis" choice="single" showInline="true">
    <Choice value="yes"/>
    <Choice value="no"/>
  </Choices>
</View>
