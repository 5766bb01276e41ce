"""Made-up web pages with what real ones have. Each names Maria Lopez, and then London."""

PAGES = {
    "notice": "<noscript><p>Enable JS</p></noscript><p>Ask Maria Lopez.</p><p>She is in London.",
    "post": "<h1 style='text-transform: uppercase'>News</h1><p>Met 😀 Maria Lopez 🎉 in London!",
    "blocks": "<header>Maria Lopez</header><footer>London</footer>",
    "news": """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>Rivers &amp; roads</title>
<noscript><img height="1" src="pixel.gif?a=1&b=2"></noscript>
<script>if (a < b) document.write("<p>late</p>")</script>
<style>nav a {text-transform: uppercase; margin: 4px} p > b {color: navy}</style></head>
<body><noscript><iframe src="tags.html" style="display: none;"></iframe></noscript>
<!--[if IE]><p>Old browser</p><![endif]-->
<nav><a href="#a">Home</a><a href="#b">World</a></nav>
<main><article><h1>🌊 The river is rising</h1><div hidden="hidden"><p>Subscribe</p></div>
<figure><svg width="20" height="20"><title>Wave</title><path d="M0 0h20v20z"/></svg>
<noscript><img alt="" src="a.png" onload="x()"></noscript><figcaption>The bank</figcaption></figure>
<p title="a > b">Water stood at 3&nbsp;m, said <b>Maria</b>\r
   Lopez<span style="display:none">Subscribe</span>.
<p>A film<iframe src="https://www.youtube.com/embed/x"></iframe> shows <!-- map -->London today.
</article></main></body></html>
""",
    "shop": """<form><label>Size</label><select><option>Small<option>Large</select>
<textarea>
Your <b>note</b></textarea><button>Buy</button></form><template><p>Subscribe</p></template>
<video src="a.mp4"><p>Subscribe</p></video>
<details open><summary>Seller</summary>Maria Lopez</details>
<table><caption>Stock</caption><tr><th>From<td>London<tr><th>Price<td>1 < 2</table>""",
    "mail": """<p><font color=navy>Dear all,<p>the <b><i>new</b> rota</i> is out.</font></p>
<span><div>Thanks</span> again</div></br><ul><li><em>One<li>Two</ul></p>
<p hidden>From<o:p></o:p> Maria Lopez</p><center>Office<hr>London</center>""",
}
