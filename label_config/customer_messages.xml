<View>
  <Text name="message" value="$text"/>
  <Header value="What is this customer message about?"/>
  <Choices name="topic" toName="message" choice="single">
    <Choice value="delivery" hint="shipping, tracking, late or lost parcels"/>
    <Choice value="billing" hint="charges, invoices, payments"/>
    <Choice value="returns" hint="sending back or exchanging an item"/>
    <Choice value="account" hint="signing in, personal data, newsletters"/>
    <Choice value="product question" hint="features, sizes, stock"/>
  </Choices>
</View>
