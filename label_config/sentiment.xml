<View>
  <Text name="review" value="$text"/>
  <Header value="What is the sentiment of this review?"/>
  <Choices name="sentiment" toName="review" choice="single" showInline="true">
    <Choice value="negative" alias="neg"/>
    <Choice value="neutral" alias="neu"/>
    <Choice value="positive" alias="pos"/>
  </Choices>
</View>
