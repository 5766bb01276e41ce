<View>
  <HyperText name="page" value="$html" inline="true"/>
  <Header value="What kind of page is this?"/>
  <Choices name="kind" toName="page" choice="single">
    <Choice value="news article"/>
    <Choice value="product page"/>
    <Choice value="forum thread"/>
    <Choice value="documentation"/>
  </Choices>
</View>
