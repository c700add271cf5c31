def test_new_shop_with_a_dot_in_its_name_gets_the_extension(driver, tmp_path):
    driver.click_button("Settings")
    driver.trigger_menu_action("Switch shop", "New shop")
    driver.choose_path(tmp_path / "St. Ives")
    overview = driver.session.overview
    assert (overview.path, overview.settings.shop_name) == (tmp_path / "St. Ives.posbasket", "St. Ives")
