import random
import re

import pytest

from sketerm_async import ResourceType
from sketerm_async._engine.policy.filter_rules import FilterRules

PAGE = "https://www.news.co.uk/today"


@pytest.mark.parametrize(
    ("rules", "url", "is_blocked"),
    [
        ("||ads.com^", "https://a.ads.com:8443/x", True),
        ("||ads.com^", "https://bads.com/", False),
        ("||ads.com^", "https://ads.com.org/", False),
        ("||ads.com^", "https://other.com/?to=ads.com/", False),
        ("||ads.", "https://ads.example.org/", True),
        ("|https://a.com/x|", "https://a.com/x", True),
        ("|https://a.com/x|", "https://a.com/xy", False),
        ("/Banner/*/img^", "https://a.com/banner/1/2/img?x", True),
        ("/Banner/*/img^$match-case", "https://a.com/banner/1/img?x", False),
        (r"/\/ad\d+\.js$/", "https://a.com/ad12.js", True),
        (r"/\/ad\d+\.js$/$image", "https://a.com/ad12.js", False),
        ("/(?=x)broken/", "https://a.com/xbroken", False),
        ("/ad.$~script", "https://a.com/ad.js", False),
        ("/ad.$~image", "https://a.com/ad.js", True),
        ("/ad.$third-party", "https://cdn.news.co.uk/ad.js", False),
        ("/ad.$third-party", "https://other.co.uk/ad.js", True),
        ("/ad.$~third-party", "https://cdn.news.co.uk/ad.js", True),
        ("/ad.$domain=a.com|news.co.uk", "https://a.com/ad.js", True),
        ("/ad.$domain=news.co.uk|~www.news.co.uk", "https://a.com/ad.js", False),
        ("$script,domain=news.co.uk", "https://a.com/any", True),
        ("/ad. @@||a.com^", "https://a.com/ad.js", False),
        ("/ad.$important @@||a.com^", "https://a.com/ad.js", True),
        ("/ad.$script /ad.$script,badfilter", "https://a.com/ad.js", False),
        ("||a.com^$popup ||a.com^$csp=sandbox ||a.com^$removeparam=x", "https://a.com/", False),
        ("/ad. @@||a.com^$generichide", "https://a.com/ad.js", True),
        ("/ad.$redirect=noop.js", "https://a.com/ad.js", False),
        ("/ad.$script,popup", "https://a.com/ad.js", True),
        ("/ad.$domain=news.*", "https://a.com/ad.js", True),
        ("/ad. @@||news.co.uk^$document", "https://a.com/ad.js", False),
        ("/ad. @@||news.co.uk^", "https://a.com/ad.js", True),
    ],
)
def test_a_rule_means_what_its_syntax_says(rules, url, is_blocked):
    assert FilterRules(rules.split()).blocks(url, PAGE, ResourceType.SCRIPT) is is_blocked


def test_the_index_loses_no_match():
    rng = random.Random(20)
    for _ in range(40):
        patterns = ["a" + "".join(rng.choices("ab/.-*^", k=rng.randint(3, 7))) for _ in range(5)]
        signs = {"*": ".*", "^": "(?:[/:]|$)"}
        plain = "|".join("".join(signs.get(c, re.escape(c)) for c in each) for each in patterns)
        rules = FilterRules(patterns)
        for _ in range(100):
            url = "https://x.org/" + "".join(rng.choices("ab/.-", k=12))
            assert rules.blocks(url, PAGE, ResourceType.IMAGE) == bool(re.search(plain, url))
