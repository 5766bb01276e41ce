<!-- $orders is a list such as [{"value": "desk lamp"}, {"value": "garden hose"}]. -->
<View>
  <Text name="message" value="$text"/>
  <Header value="Which of the customer's orders is this message about?"/>
  <Choices name="order" toName="message" value="$orders"/>
</View>
